import pytest

from tablellm.database import Database


class Loaded:
    def __init__(self, source, **options):
        self.db = Database()
        self.tables = self.db.add(source, **options)
        self.table = self.tables[0]
        self.names = [column.name for column in self.table.columns]
        self.types = [column.type for column in self.table.columns]
        self.rows = self.rows_of(self.table.name)

    def rows_of(self, name):
        return self.db.sql(f"FROM {self.db.tables[name].sql_name}", max_rows=None).rows

    def values(self, index):
        return [row[index] for row in self.rows]


@pytest.fixture(scope="session")
def load():
    return Loaded


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Loaded(path, **options)

    return read
