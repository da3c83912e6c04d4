"""The icon and colour of a node's card and palette entry."""

from functools import cache

from cogloom.engine.node import Conditional, Loop, Node, Role
from cogloom.engine.plugins.registry import load_registry
from cogloom.gui.graphics.theme import AMBER, BLUE, GREEN, ORANGE, ROSE, SLATE, TEAL, VIOLET
from cogloom.gui.scene.model import Badge

META_BADGE = Badge("cubes", SLATE)
MISSING_BADGE = Badge("circle_question", SLATE)
# Families that are adjacent in the palette are related, so a range of orders has one colour.
_COLOURS = (ORANGE, VIOLET, AMBER, ROSE, TEAL, GREEN, BLUE, BLUE, SLATE)
_ORDERS_PER_COLOUR = 20
_ROLE_ICONS = {Role.PARTITIONS: "scissors", Role.TESTS: "bullseye"}


@cache
def get_badge(node_class: type[Node]) -> Badge:
    registry, badge = load_registry(), MISSING_BADGE
    for name, classes in registry.families.items():
        if node_class in classes or (badge is MISSING_BADGE and issubclass(node_class, classes)):
            family = registry.get_family(name)
            colour = _COLOURS[min(max(family.order // _ORDERS_PER_COLOUR, 0), len(_COLOURS) - 1)]
            badge = Badge(family.icon, colour)
    if issubclass(node_class, Loop | Conditional):
        return badge._replace(icon="repeat" if issubclass(node_class, Loop) else "code_branch")
    if node_class.accesses_filesystem:
        return badge._replace(icon="floppy_disk" if node_class.is_writer() else "folder_open")
    return badge._replace(icon=_ROLE_ICONS.get(node_class.role, badge.icon))
