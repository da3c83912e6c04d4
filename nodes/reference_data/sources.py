"""Sources of reference data, such as `biogrid`, and the catalogue that resolves their names."""

import gzip
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import NamedTuple

from cogloom.engine.errors import DownloadError, InputError, Problem
from cogloom.engine.model.catalogue import Catalogue, DataReference, StoredRelease
from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import format_list, suggest_name
from cogloom.engine.utils.hashing import compute_sha256
from cogloom.nodes.reference_data.store import (
    HGNC_SEPARATOR,
    Release,
    ReleaseStore,
    has_accepted_terms,
    is_offline,
)


class Species(NamedTuple):
    scientific_name: str
    taxon_id: int
    kegg_code: str

    @property
    def file_name(self) -> str:
        return self.scientific_name.replace(" ", "_")


HUMAN, MOUSE = Species("Homo sapiens", 9606, "hsa"), Species("Mus musculus", 10090, "mmu")


class Terms(NamedTuple):
    """Terms of use, which a user accepts once for all of a provider's data."""

    provider: str
    summary: str
    url: str


KEGG_TERMS = Terms("KEGG", "academic use only", "https://www.kegg.jp/kegg/legal.html")


@dataclass(frozen=True)
class Source:
    name: str
    title: str
    licence: str
    downloader: str
    """The `module:function` path of a lazily imported `(HttpClient, Source) -> Release`."""
    species: Species = HUMAN
    terms: Terms | None = None
    alternative: str = ""
    """A source to suggest to users who cannot accept `terms`."""
    release: str = ""
    """The requested label. A downloader without an archive ignores it. It is untrusted text."""

    @property
    def hgnc_release(self) -> str:
        return self.release.partition(HGNC_SEPARATOR)[2]

    def match_release(self, pattern: str) -> str:
        """Return the provider's part of `release` if it matches `pattern`, and otherwise ""."""
        match = re.fullmatch(rf"({pattern})([_-].*)?", self.release)
        return match[1] if match else ""


@dataclass(frozen=True, eq=False)
class SourceCatalogue(Catalogue):
    """The names that `parameter` accepts. `NAME:RELEASE` selects one release."""

    parameter: str
    sources: Sequence[Source]
    find_unlisted: Callable[[str], Source | None] = field(default=lambda _: None, kw_only=True)
    """Resolves lower-case names that are too many to list."""

    def find_source(self, name: str) -> Source | None:
        key = name.partition(":")[0].casefold()
        return next((source for source in self.sources if source.name == key), None) or (
            self.find_unlisted(key)
        )

    def get_store(self, name: str) -> ReleaseStore:
        source = self.find_source(name)
        assert source
        return ReleaseStore(self.parameter, source.name)

    def check_name(self, name: str) -> Problem | None:
        if self.find_source(name):
            return None
        names = [source.name for source in self.sources]
        remedy = suggest_name(name, names) if names else "Check the path."
        return Problem(f'there is no file or directory "{name}", and no data of that name.', remedy)

    def find_release(self, name: str) -> StoredRelease | None:
        record = self.get_store(name).find_release(name.partition(":")[2])
        return StoredRelease(record.verify_path(), record.release) if record else None

    def find_pinned_release(self, pin: DataReference) -> StoredRelease | None:
        if not pin.digest:
            return super().find_pinned_release(pin)
        record = self.get_store(pin.name).find_digest(pin.digest)
        return StoredRelease(record.verify_path(), pin.release) if record else None

    def fetch_release(self, name: str, reporter: Reporter) -> StoredRelease:
        """Download the release that `name` selects, or the current one. Stored ones are kept."""
        base_name, _, label = name.partition(":")

        def require_label(release: Release) -> Release:
            if label and label not in (release.label, release.label.partition(HGNC_SEPARATOR)[0]):
                stored = format_list(r.release for r in self.get_store(name).list_releases())
                raise DownloadError(
                    f"release {label} of {base_name} is not stored (stored: {stored or 'none'}), "
                    f"and its provider only has {release.label}.",
                    f'Name a copy of that release\'s file, or remove ":{label}".',
                )
            return release

        return self._fetch(name, reporter, require_label)

    def fetch_nearest_release(self, name: str, reporter: Reporter) -> StoredRelease:
        """Like `fetch_release`, but take the current release if the selected one is gone."""
        return self._fetch(name, reporter, lambda release: release)

    def fetch_pinned_release(
        self, pin: DataReference, reporter: Reporter, accept_changed: bool
    ) -> StoredRelease:
        base_name = pin.name.partition(":")[0]

        def require_pin(release: Release) -> Release:
            for candidate in _iter_encodings(release):
                if compute_sha256(candidate.content) == pin.digest:
                    return candidate._replace(label=pin.release)
            if not pin.digest and release.label == pin.release:
                return release
            cause = (
                f"{base_name} has changed since release {pin.release} was pinned, and its provider "
                f"no longer has that content. It now serves release {release.label}."
            )
            if not accept_changed:
                remedy = "To go on with that, add --accept-changed-references. Results may differ."
                raise DownloadError(cause, remedy)
            reporter.warn(cause)
            return release

        stored = self._fetch(f"{base_name}:{pin.release}", reporter, require_pin)
        return self.find_pinned_release(pin) or stored

    def _fetch(
        self, name: str, reporter: Reporter, accept: Callable[[Release], Release]
    ) -> StoredRelease:
        """Download a release, and store what `accept` returns for it."""
        from cogloom.nodes.reference_data.http_client import (
            HttpClient,
            NotFoundError,
            UnavailableError,
        )
        from cogloom.nodes.reference_data.partial_downloads import remove_expired_downloads

        source, store, label = self.find_source(name), self.get_store(name), name.partition(":")[2]
        assert source
        self.check_download_allowed(requested := replace(source, release=label))
        download = resolve_name(source.downloader)
        with store.acquire_lock(), HttpClient(reporter) as client:
            remove_expired_downloads()
            reporter.note(f"downloading {name}: {source.title} ({source.licence}).")
            try:
                try:
                    release: Release = download(client, requested)
                except NotFoundError:
                    if not label:
                        raise
                    release = download(client, source)
            except InputError as error:
                if not isinstance(error, UnavailableError):
                    client.discard_downloads()
                raise
            if client.hgnc_release:
                release = release._replace(
                    label=release.label + HGNC_SEPARATOR + client.hgnc_release
                )
            record = store.add_release(
                accept(release), client.downloaded_urls, is_default=not label
            )
            client.discard_downloads()
        return StoredRelease(record.path, record.release)

    def check_download_allowed(self, source: Source) -> None:
        name = f"{source.name}:{source.release}".removesuffix(":")
        command = f"cogloom data get {self.parameter}={name}"
        if (terms := source.terms) and not has_accepted_terms(terms.provider):
            raise DownloadError(
                f"{terms.provider} is for {terms.summary}, and you have not accepted its terms "
                f"({terms.url}).",
                f'To accept them, run "{command} --accept-terms". Or use {source.alternative}.',
            )
        if is_offline():
            raise DownloadError(
                f"{name} is not stored, and COGLOOM_OFFLINE forbids downloads.",
                f'Name a file, or run "{command}" without that variable.',
            )


def _iter_encodings(release: Release) -> Iterator[Release]:
    """Yield `release`, and then in the compressed form whose digest Cogloom 0.1 pinned."""
    yield release
    yield Release(
        release.label, f"{release.file_name}.gz", gzip.compress(release.content, 6, mtime=0)
    )
