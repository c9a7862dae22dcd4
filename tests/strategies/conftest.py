import pytest

import tablellm

MEDALS = """nation,city,gold,silver,joined
Norway,Oslo,7,2,1998-03-09
Kenya,Nairobi,3,5,2004-05-06
Peru,Lima,3,1,2011-11-30
Chile,Santiago,1,4,2016-01-15
"""


@pytest.fixture(scope="session")
def load_text(tmp_path_factory):
    """Load CSV texts, each as the table that its keyword names."""

    def load(**texts):
        folder = tmp_path_factory.mktemp("tables")
        for name, text in texts.items():
            (folder / f"{name}.csv").write_text(text, encoding="utf-8")
        return tablellm.load(*(folder / f"{name}.csv" for name in texts))

    return load


@pytest.fixture(scope="session")
def medals(load_text):
    return load_text(medals=MEDALS)


@pytest.fixture(scope="session")
def long_table(load_text):
    return load_text(runs="runner,lap\n" + "".join(f"{'Zola' if n == 110 else 'other'},{n}\n" for n in range(1, 121)))


@pytest.fixture(scope="session")
def shop(load_text):
    return load_text(
        buyer="buyer_id,name\n1,Ada\n2,Bo\n3,Cy\n", purchase="buyer_id,item,price\n1,pen,2\n1,ink,5\n2,pad,4\n"
    )


@pytest.fixture
def fallbacks():
    return lambda answer: [step.stage for step in answer.trace if step.fallback]
