import pytest

from plyzero.engine.errors import InputError
from plyzero.engine.support.files import exclusive_file, exclusive_folder, locked, write_atomically


@pytest.fixture
def real(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "linked").symlink_to("real")
    (tmp_path / "link.txt").symlink_to("real/file.txt")
    return tmp_path / "real" / "file.txt"


@pytest.mark.parametrize("name", ["real/file.txt", "link.txt", "linked/file.txt"])
def test_every_name_of_a_file_shares_its_lock_and_its_content(real, tmp_path, name):
    with exclusive_file(tmp_path / name), locked(tmp_path / name):
        for text in ("new", "replaced"):
            with pytest.raises(InputError, match="is in use"), exclusive_file(real):
                pass
            write_atomically(tmp_path / name, text)
            assert real.read_text() == text
    with exclusive_file(real):
        assert (tmp_path / "link.txt").is_symlink()
    assert list(real.parent.iterdir()) == [real]


def test_so_does_every_name_of_a_folder(real, tmp_path):
    with exclusive_folder(real.parent):  # noqa: SIM117
        with pytest.raises(InputError, match="is in use"), exclusive_folder(tmp_path / "linked"):
            pass
