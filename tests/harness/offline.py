"""The one place that keeps drivers and tools from contacting any host but the one they are given.

By default Snowflake's drivers probe cloud metadata services and OCSP responders, and dbt and Superset
report usage. Importing `tests.harness` applies ENVIRONMENT before any driver is imported, and child
processes inherit it. The Makefile also runs everything in a network namespace with only loopback.
"""

import os

ENVIRONMENT = {
    # Python, Go and Node. Only "true" counts, and Node reads it when its module loads.
    "SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true",
    "SF_OCSP_RESPONSE_CACHE_SERVER_ENABLED": "false",
    "SF_TELEMETRY_DISABLE_CONNECTION_SHAPE": "true",
    "AWS_EC2_METADATA_DISABLED": "true",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DBT_VERSION_CHECK": "false",
    "DO_NOT_TRACK": "1",
    "SCARF_ANALYTICS": "false",  # Superset.
    "NO_PROXY": "*",
    "no_proxy": "*",
}

# What has no environment variable, in each driver's own spelling.
SESSION_PARAMETERS = {"CLIENT_TELEMETRY_ENABLED": False, "CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED": False}
PYTHON_OPTIONS = {"disable_ocsp_checks": True, "platform_detection_timeout_seconds": 0.0}
JDBC_PROPERTIES = {"disablePlatformDetection": "true", "disableOCSPChecks": "true"}
GO_PARAMETERS = {"disableOCSPChecks": "true"}
NODE_CONFIGURATION = {"disableOCSPChecks": True}


def apply() -> None:
    os.environ.update(ENVIRONMENT)
    for name in list(os.environ):
        if name.lower() in ("http_proxy", "https_proxy", "all_proxy"):
            del os.environ[name]
