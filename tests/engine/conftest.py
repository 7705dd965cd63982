from tests.engine.search_plans import form  # noqa: F401
