"""The HTTP client for all downloads, with per-host rate limiting, retries and resumption."""

import os
import re
import ssl
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import requests
import truststore
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

from cogloom.engine.errors import DownloadError
from cogloom.engine.reporter import Reporter
from cogloom.nodes.reference_data.partial_downloads import FileVersion, PartialDownload

type ProgressCallback = Callable[[float], None]

# KEGG and NCBI allow three requests per second. No other provider states a limit for its files.
REQUEST_INTERVAL_SECONDS = 0.35
RETRY_DELAY_SECONDS = (1.0, 3.0, 9.0)
_MAX_RETRY_AFTER_SECONDS, _TIMEOUT_SECONDS = 120, (20, 120)
_MAX_BYTES, _CHUNK_BYTES = 2**31, 2**18
_HTML_START = re.compile(rb"(?i)\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body)")
_REMEDY = "Name a local file instead."
_last_request_times: dict[str, float] = {}


class NotFoundError(DownloadError):
    """The server answered with status 404 or 410."""


class UnavailableError(DownloadError):
    """A download failed for a reason that may pass. The bytes that arrived are kept."""


class _TransientError(Exception):
    def __init__(self, cause: str, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class _SystemTrustAdapter(HTTPAdapter):
    """Also trusts the system's certificates, where institutions install those of their proxies."""

    def __init__(self) -> None:
        super().__init__()
        self._ssl_context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        return host, {**pool, "ssl_context": self._ssl_context}


class HttpClient(ExitStack):
    """Downloads the files of one release, and records where and when they come from."""

    def __init__(self, reporter: Reporter) -> None:
        super().__init__()
        self.reporter = reporter
        self.downloaded_urls: list[str] = []
        self.last_modified = f"{datetime.now(UTC):%Y-%m-%d}"
        """The date in the latest Last-Modified header, or today if there was none."""
        self.hgnc_release = ""
        """The release of HGNC that mapped the downloaded gene names, if any."""
        self._session = self.enter_context(requests.Session())
        self._session.mount("https://", _SystemTrustAdapter())
        # Byte ranges refer to the encoded content, which a server need not encode alike twice.
        self._session.headers["Accept-Encoding"] = "identity"
        self._session.headers["User-Agent"] = f"cogloom/{version('cogloom')}"

    def download(self, url: str, progress: ProgressCallback | None = None) -> bytes:
        """Return the file at `url`. An HTML response counts as an error, whatever its status."""
        part = PartialDownload(url)
        content = self._get_with_retries(url, part, progress or self.reporter.progress, False)
        self.downloaded_urls.append(url)
        with suppress(ValueError):
            self.last_modified = f"{parsedate_to_datetime(part.version.last_modified):%Y-%m-%d}"
        return content

    def read_page(self, url: str) -> str:
        """Return an index or another page that states what is current. It is never kept."""
        part = PartialDownload(url)
        try:
            content = self._get_with_retries(url, part, self.reporter.progress, True)
        finally:
            part.discard()
        return content.decode(errors="replace")

    def list_files(self, url: str, pattern: str) -> list[str]:
        """Return the sorted file names that match `pattern` in the directory index at `url`."""
        matches = re.finditer(rf"(?<![\w.-]){pattern}(?![\w.-])", self.read_page(url))
        return sorted({match[0] for match in matches})

    def discard_downloads(self) -> None:
        for url in self.downloaded_urls:
            PartialDownload(url).discard()

    def _get_with_retries(
        self, url: str, part: PartialDownload, progress: ProgressCallback, allow_html: bool
    ) -> bytes:
        delays, max_size = iter(RETRY_DELAY_SECONDS), part.size
        while True:
            try:
                if not part.is_complete:
                    self._get_once(url, part, progress)
                content = part.path.read_bytes()
                if allow_html or (content.strip() and not _HTML_START.match(content)):
                    return content
                part.discard()
                raise _TransientError("the response was empty or an error page")
            except _TransientError as error:
                # Only attempts without progress count towards the limit.
                if part.size > max_size:
                    delays, max_size = iter(RETRY_DELAY_SECONDS), part.size
                delay = next(delays, None)
                if delay is None or error.retry_after > _MAX_RETRY_AFTER_SECONDS:
                    remedy = "Try again, which resumes the download, or name a local file."
                    raise UnavailableError(f"cannot download {url}: {error}.", remedy) from error
                delay = max(delay, error.retry_after)
                self.reporter.note(f"{urlsplit(url).netloc}: {error}; retrying in {delay:g} s.")
                _sleep_interruptibly(delay, progress)

    def _get_once(self, url: str, part: PartialDownload, progress: ProgressCallback) -> None:
        host, mirror = urlsplit(url).netloc, os.environ.get("COGLOOM_MIRROR")
        target = f"{mirror.rstrip('/')}/{url.partition('://')[2]}" if mirror else url
        headers = {"Range": f"bytes={part.size}-"} if part.size and part.version.size else {}
        if last_time := _last_request_times.get(host):
            time.sleep(max(0, last_time + REQUEST_INTERVAL_SECONDS - time.monotonic()))
        try:
            with self._session.get(
                target, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS
            ) as response:
                if headers and response.status_code in (206, 416):
                    _check_continuation(response, part)
                else:
                    _check_status(url, response)
                    part.restart(_get_file_version(response))
                _append_body(url, response, part, progress)
        except requests.exceptions.SSLError as error:
            remedy = (
                "Behind a proxy, add its certificate to the system's, or set REQUESTS_CA_BUNDLE."
            )
            raise UnavailableError(f"the TLS connection to {host} failed.", remedy) from error
        except (requests.RequestException, HTTPError) as error:
            raise _TransientError("the connection failed or was interrupted") from error
        finally:
            _last_request_times[host] = time.monotonic()


def _get_file_version(response: requests.Response) -> FileVersion:
    headers = response.headers
    size = headers.get("Content-Range", headers.get("Content-Length", "")).rpartition("/")[2]
    is_encoded = headers.get("Content-Encoding", "identity") != "identity"
    return FileVersion(
        size=int(size) if size.isdecimal() and not is_encoded else None,
        etag=headers.get("ETag", ""),
        last_modified=headers.get("Last-Modified", ""),
    )


def _check_continuation(response: requests.Response, part: PartialDownload) -> None:
    is_next_range = response.headers.get("Content-Range", "").startswith(f"bytes {part.size}-")
    if not is_next_range or _get_file_version(response) != part.version:
        part.discard()
        raise _TransientError("the file changed during the download")


def _check_status(url: str, response: requests.Response) -> None:
    status = response.status_code
    if status in (404, 410):
        raise NotFoundError(f"{url} was not found.", "Check the name, or name a local file.")
    # KEGG signals an exceeded rate limit with 403.
    if status in (403, 408, 429) or status >= 500:
        delay = 0.0
        with suppress(InvalidHeader):
            delay = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
        cause = "too many requests" if status == 429 else f"HTTP status {status}"
        raise _TransientError(cause + (f" (Retry-After: {delay:.0f} s)" if delay else ""), delay)
    if status != 200:
        raise DownloadError(f"{url} returned HTTP status {status}.", _REMEDY)


def _append_body(
    url: str, response: requests.Response, part: PartialDownload, progress: ProgressCallback
) -> None:
    size = part.version.size or 0
    with part.path.open("ab") as file:
        # Unlike `read`, `read1` loses no buffered bytes when the connection drops.
        while chunk := response.raw.read1(_CHUNK_BYTES, decode_content=True):
            file.write(chunk)
            if max(size, file.tell()) > _MAX_BYTES:
                raise DownloadError(f"{url} exceeds the limit of 2 GB.", _REMEDY)
            progress(min(1.0, file.tell() / size) if size else 0.0)
    if part.size < size:
        raise _TransientError("the connection failed or was interrupted")
    part.set_version(part.version.model_copy(update={"size": part.size}))


def _sleep_interruptibly(seconds: float, progress: ProgressCallback) -> None:
    """Sleep in short steps, because a run can be cancelled only when it reports progress."""
    deadline = time.monotonic() + seconds
    while (remaining := deadline - time.monotonic()) > 0:
        time.sleep(min(remaining, 0.25))
        progress(0.0)
