from tests.integrations.drivers import IS_SEPARATE

collect_ignore_glob = [] if IS_SEPARATE else ["test_*.py"]  # `make test-separate` runs them
