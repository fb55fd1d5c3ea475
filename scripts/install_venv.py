"""Creates or updates .venv for `ensure-venv`. It uses the standard library alone.

The stamps that declare the environment ready are written last, so an interrupted set-up is
simply done again.
"""

import fcntl
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
STAMPS = VENV / "plyzero-stamps"
INSTALLING = VENV / "plyzero-installing"
CUDA_13_DRIVER, CUDA_13_CHIP = 580, 7.5  # the oldest driver and compute capability that it takes


def cuda_extras() -> set[str]:
    """The newest build that the driver and every GPU can run, if there is an NVIDIA GPU."""
    if nvidia_smi("-L") is None:
        return set()
    rows = nvidia_smi("--query-gpu=driver_version,compute_cap", "--format=csv,noheader") or ""
    gpus = re.findall(r"^(\d+)[\d.]*, (\d+\.\d+)", rows, re.MULTILINE)
    fits = [int(driver) >= CUDA_13_DRIVER and float(chip) >= CUDA_13_CHIP for driver, chip in gpus]
    return {"cuda13" if fits and all(fits) else "cuda"}


def nvidia_smi(*arguments: str) -> str | None:
    try:
        command = ["nvidia-smi", *arguments]
        return subprocess.run(command, capture_output=True, check=True, text=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None


def stamp(name: str) -> bytes | None:
    return (STAMPS / name).read_bytes() if (STAMPS / name).exists() else None


def install(wanted: set[str], lock: int) -> None:
    project = (ROOT / "pyproject.toml").read_bytes()
    installed = {path.name.removeprefix("extra-") for path in STAMPS.glob("extra-*")}
    # pip takes a half-unpacked package for a whole one, and a moved environment has stale paths.
    is_sound = stamp("root") == bytes(ROOT) and not INSTALLING.exists() and PYTHON.exists()
    if is_sound and stamp("pyproject.toml") == project and wanted <= installed:
        return  # another copy did it while this one waited
    chosen = wanted | installed
    # Two CUDA builds in one environment would clash.
    extras = sorted(chosen if chosen & {"cuda", "cuda13"} else chosen | cuda_extras())
    print(f"plyzero: setting up {VENV}; this takes a minute or two", file=sys.stderr, flush=True)
    (STAMPS / "pyproject.toml").unlink(missing_ok=True)
    # The children hold the lock too, in case this process is killed and they run on.
    if not is_sound:
        shutil.rmtree(VENV, ignore_errors=True)
        subprocess.run([sys.executable, "-m", "venv", VENV], check=True, pass_fds=[lock])
    INSTALLING.touch()
    target = f".[{','.join(extras)}]" if extras else "."
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--editable", target], cwd=ROOT, check=True, pass_fds=[lock])
    STAMPS.mkdir(exist_ok=True)
    for extra in extras:
        (STAMPS / f"extra-{extra}").touch()
    (STAMPS / "root").write_bytes(bytes(ROOT))
    INSTALLING.unlink()
    (STAMPS / "pyproject.toml").write_bytes(project)


def main() -> None:
    try:
        with (ROOT / ".venv.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            install(set(sys.argv[1:]), lock.fileno())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"plyzero: setting up {VENV} failed: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
