"""Spark, from a DataFrame, a session or a Spark Connect URL. The session's settings are left as they are."""

import re
import uuid
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tablellm.engines.base import Limits, Row
from tablellm.engines.catalog import Relation, typed_field
from tablellm.engines.deadline import Outcome, within
from tablellm.engines.remote import RemoteEngine
from tablellm.engines.target import SPARK
from tablellm.errors import InputError, QueryError, QueryRefused

_MOST_COUNTED = 1_000_000
_VIEW_PREFIX = "tablellm_"
_TYPES = {
    r"tinyint|smallint|int|bigint": ("BIGINT", "{}"),
    r"double|boolean|date|decimal\(.*": (r"\g<0>", "{}"),
    r"float": ("DOUBLE", "CAST(CAST({} AS STRING) AS DOUBLE)"),
    r"timestamp|timestamp_ntz": ("TIMESTAMP", "CAST({} AS TIMESTAMP_NTZ)"),
    r"string": ("VARCHAR", "{}"),
    r"(array|map|struct)<.*": ("VARCHAR", "to_json({})"),
    r".*": ("VARCHAR", "CAST({} AS STRING)"),
}
_QUOTED = re.compile(r"'(?:[^'\\]|\\.)*'|`[^`]*`", re.DOTALL)


class SparkEngine(RemoteEngine):
    target = SPARK

    def __init__(self, session: Any, shown: str, limits: Limits) -> None:
        super().__init__(shown, limits)
        self.session = session
        self._secrets: list[str] = []
        self._tags: set[str] = set()
        if ".connect." in type(session).__module__:
            self._add_tag, self._remove_tag, self._cancel = session.addTag, session.removeTag, session.interruptTag
        else:  # a classic session finds its own tags only on the thread that set them
            jobs = session.sparkContext
            self._add_tag, self._remove_tag, self._cancel = jobs.addJobTag, jobs.removeJobTag, jobs.cancelJobsWithTag

    @classmethod
    def connect(cls, url: str, limits: Limits) -> "SparkEngine":
        from pyspark.sql.connect.session import SparkSession

        address, _, parameters = url.partition(";")
        try:
            if not re.fullmatch(r"sc://[\w.:\[\]-]+/?", address):
                raise ValueError
            session = SparkSession(url)
        except Exception:  # its messages quote the URL, which may hold a token
            raise InputError("The Spark URL cannot be read. Write sc://HOST:PORT/;token=TOKEN.") from None
        for policy in (policies := session.client.get_retry_policies()):
            policy.max_retries = 3  # by default, it tries a dead server for ten minutes
        session.client.set_retry_policies(policies)
        engine = cls(session, address.rstrip("/"), limits)
        engine._secrets = [value for value in re.findall(r"=([^;]+)", parameters) if value not in ("true", "false")]
        return engine

    def fetch(self, sql: str, seconds: float) -> list[Row]:
        # Spark puts the driver's environment variables in for ${...}, even inside quotes.
        sql = _QUOTED.sub(lambda match: match[0].replace("${", r"$\u007B" if match[0][0] == "'" else "$ {"), sql)
        if "${" in sql:
            raise QueryRefused("A query that holds ${ cannot run on Spark.")
        return self._tagged(lambda: [tuple(row) for row in self.session.sql(sql).collect()], seconds)

    def interrupt(self) -> None:
        for tag in list(self._tags):
            self._interrupt(tag)

    def read_catalog(self) -> list[Relation]:
        """The current database's tables, and the session's views."""
        relations = []
        for owner, name, *_ in self.fetch("SHOW TABLES", self.limits.seconds):
            if not re.fullmatch(_VIEW_PREFIX + "[0-9a-f]{32}", name):
                relations.append(self._relation(name, owner, ".".join(map(SPARK.quote, filter(None, (owner, name))))))
        return relations

    def read_frame(self, frame: Any, names: list[str]) -> Relation:
        """A frame is reached through a temporary view, which goes when the engine does."""
        view = _VIEW_PREFIX + uuid.uuid4().hex
        self._tagged(lambda: frame.toDF(*names).createTempView(view), self.limits.seconds)
        weakref.finalize(self, _drop_view, self.session, view).atexit = False
        return self._relation("data", "", view)

    def estimate(self, relation: Relation, seconds: float) -> int:
        """The row count that ANALYZE TABLE, or the format itself, keeps; or else a bounded count."""
        [(plan,)] = self.fetch(f"EXPLAIN COST SELECT * FROM {relation.reference}", seconds)
        count = re.search(r"Optimized Logical Plan ==\n.*rowCount=([0-9.E+]+)", plan)
        return int(float(count[1])) if count else self.count([relation], _MOST_COUNTED, seconds)[0]

    def _relation(self, name: str, owner: str, reference: str) -> Relation:
        types = self._tagged(lambda: self.session.table(reference).dtypes, self.limits.seconds)
        fields = [typed_field(column, SPARK.quote(column), kind, _TYPES) for column, kind in types]
        return Relation(name, owner, reference, fields)

    def _tagged(self, call: Callable[[], Outcome], seconds: float) -> Outcome:
        """A tag lets us stop our own jobs, and none of the user's."""
        tag = uuid.uuid4().hex

        def work() -> Outcome:
            try:
                self._add_tag(tag)
                return call()
            except Exception as error:  # Spark's, Py4J's and gRPC's have no common base
                text = str(error).strip().split("\n")[0][:500]
                for secret in self._secrets:
                    text = text.replace(secret, "***")
                raise QueryError(f"Spark says: {text}") from None
            finally:
                with suppress(Exception):
                    self._remove_tag(tag)

        self._tags.add(tag)
        try:
            return within(seconds, work, lambda: self._interrupt(tag))
        finally:
            self._tags.discard(tag)

    def _interrupt(self, tag: str) -> None:
        with suppress(Exception):
            self._cancel(tag)


def _drop_view(session: Any, view: str) -> None:
    with suppress(Exception):  # the session may have been stopped
        session.catalog.dropTempView(view)
