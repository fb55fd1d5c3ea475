"""Public networks that `plyzero download` fetches, and the folder in which they are kept."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from ..engine.errors import InputError


@dataclass(frozen=True)
class PublicNetwork:
    game: str
    summary: str
    licence: str
    url: str
    size: int
    sha256: str

    @property
    def path(self) -> Path:
        return networks_folder() / self.url.rpartition("/")[2]


# An address in a repository names a commit, so that its file cannot change.
KATAGO = (
    "https://raw.githubusercontent.com/lightvector/KataGo"
    "/6a1fc5de9fc253723ac475a0683bf0b9d9b7bd19/cpp/tests/models"
)
KATA1 = "https://media.katagotraining.org/uploaded/networks/models/kata1"
MAIA = (
    "https://raw.githubusercontent.com/CSSLab/maia-chess"
    "/e464f161c295f4246c2082f7b36d646d9bd14e7c/maia_weights"
)
G170_LICENCE = "CC0: https://katagotraining.org/network_license/"
KATA1_LICENCE = "MIT style, with a notice to keep: https://katagotraining.org/network_license/"
MAIA_LICENCE = "GPL 3: https://github.com/CSSLab/maia-chess"
MAIAS = {
    1100: (1313193, "e1cf1cd0c96b8a4fa6a275f4b9fd54ed1ffebf9fe44641b9fceded310e9619c4"),
    1200: (1249692, "ead4ba953f233ae732999ebc1e2b675378148527ebcfad2f0acbc5e4c224d98e"),
    1300: (1244431, "36195f87bf4761834baa0bf87472b18509a7261a9d7d6f1a8443261369a733f2"),
    1400: (1328977, "d5353ea6766356dad2d28920c6692f37a5f30963767f1a3105d33b4d0af011e8"),
    1500: (1258199, "35ab6f20421d59e1df3b17c5a5016947af4c6761368ef84044a9a9c7619a9a00"),
    1600: (1313870, "d2c9e5948581acf4b9fc0b1e720c5dc0fe64ce80cfc4a239d3f8a42e1176c876"),
    1700: (1313415, "d277eacd792d340a30abb464dc65127254e65cac57abca17facc469889b96478"),
    1800: (1289431, "0031ad7c4256b1fd09fbebd28418d644d68b26cd2a45df4967ccf5c7ec9c4965"),
    1900: (1262607, "e2f565f42d7cd9f122557e6dc4eb84e5bbaedceda1d404dc485d3611c7c97a12"),
}
PUBLIC_NETWORKS = {
    "b6c96": PublicNetwork(
        "go",
        "KataGo's g170, the quickest",
        G170_LICENCE,
        f"{KATAGO}/g170-b6c96-s175395328-d26788732.bin.gz",
        3827339,
        "f5d32604e3675c480c7c8f6aa579a1ea857135628a0afccc8fa56330fbacd38d",
    ),
    "b10c128": PublicNetwork(
        "go",
        "KataGo's g170, for a CPU",
        G170_LICENCE,
        f"{KATAGO}/g170e-b10c128-s1141046784-d204142634.bin.gz",
        11138361,
        "1a8e05a4ea3fca20dab79410cbb566c760767fcdd2fa0b701cfe259a84cc8b04",
    ),
    "b28c512nbt": PublicNetwork(
        "go",
        "KataGo's kata1, the strongest, for a GPU",
        KATA1_LICENCE,
        f"{KATA1}/kata1-b28c512nbt-s8209287936-d4596492266.bin.gz",
        271379670,
        "98cc831c49753972f5afb8e2132d6bcfcecaddaf479f1021c46ab722322e77da",
    ),
    **{
        f"maia-{rating}": PublicNetwork(
            "chess",
            f"Maia, like people rated {rating} on Lichess",
            MAIA_LICENCE,
            f"{MAIA}/maia-{rating}.pb.gz",
            size,
            sha256,
        )
        for rating, (size, sha256) in MAIAS.items()
    },
}
PIECE_BYTES = 2**16


def networks_folder() -> Path:
    """Not in the cache, which may be deleted at any time."""
    folder = os.environ.get("PLYZERO_NETWORKS")
    return Path(folder) if folder else platformdirs.user_data_path("plyzero") / "networks"


def downloaded_names(game: str) -> list[str]:
    found = PUBLIC_NETWORKS.items()
    return [name for name, network in found if network.game == game and network.path.is_file()]


def fetch(network: PublicNetwork, on_bytes: Callable[[int], None]) -> Path:
    """The file appears only once it is whole. One that is there and intact is left alone."""
    import pooch  # no other command may wait for these imports
    import requests

    pooch.get_logger().disabled = True
    downloader = pooch.HTTPDownloader(_Progress(on_bytes), PIECE_BYTES)  # pyright: ignore[reportArgumentType]
    path, url = network.path, network.url
    try:
        pooch.retrieve(url, network.sha256, path.name, path.parent, downloader=downloader)  # pyright: ignore[reportArgumentType]
    except requests.exceptions.ChunkedEncodingError as error:
        raise InputError(f"cannot download {url}: the connection was cut; try again") from error
    except requests.RequestException as error:
        raise InputError(f"cannot download {url}: {error}") from error
    except ValueError as error:
        raise InputError(f"{url} has the wrong checksum, so it was not kept") from error
    return path


@dataclass
class _Progress:
    """What pooch asks of a progress bar."""

    on_bytes: Callable[[int], None]
    total: int = 0
    _done: int = 0

    def update(self, count: int) -> None:
        self._done += count
        self.on_bytes(self._done)

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        pass
