import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["fake_server"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Give each test its own config and cache, and none of the user's models or keys."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("TABLELLM_HOME", str(folder))
    for name in list(os.environ):
        if name.endswith("_API_KEY") or name in ("TABLELLM_MODEL", "TABLELLM_BASE_URL", "OPENAI_BASE_URL"):
            monkeypatch.delenv(name)
    return folder


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark data, which is not part of the project."""
    folder = os.environ.get("TABLELLM_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("TABLELLM_DATA does not name the benchmark data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parent.parent / "examples"
