import pytest

from ocwprune.data.files import read_table


@pytest.fixture
def write(tmp_path):
    def write(text, name="record.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def read(write):
    return lambda content, **options: read_table(write(content), **options)
