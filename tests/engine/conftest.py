from tests.engine.search_plans import form, plans_run  # noqa: F401
