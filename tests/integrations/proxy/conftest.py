from tests.history.conftest import history, server

__all__ = ["history", "server"]
