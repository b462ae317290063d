apiVersion: v2
name: firn
description: A proxy that rewrites costly Snowflake SQL without changing a result
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
