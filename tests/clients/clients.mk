# Installs the real clients and runs their tests. Included by the top Makefile.
# The drivers also need Go 1.25 and Node.js 20 or later on PATH, which Debian 12 does not package.
CLIENTS := tests/clients
JDBC_VERSION := 4.4.1
DRIVERS := .venv-python5/installed build-clients/snowflake-jdbc.jar build-clients/go-scenario \
	$(CLIENTS)/node/node_modules/.package-lock.json

.PHONY: test-drivers test-clients java-packages

test: .venv-fakesnow/installed

test-drivers: build venv $(DRIVERS)
	$(ISOLATED) $(PYTHON) -m pytest $(CLIENTS) -m drivers

test-clients: build venv $(DRIVERS) .venv-fakesnow/installed .venv-dbt/installed .venv-superset/installed
	$(ISOLATED) $(PYTHON) -m pytest $(CLIENTS) -m ""

# fakesnow, dbt, Superset and version 5 of the connector conflict, so each has a virtualenv of its own.
.venv-%/installed: $(CLIENTS)/%/requirements.txt | packages
	python3 -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --no-compile --no-deps -r $<
	touch $@

java-packages:
	@tools/install-packages $(CLIENTS)/jdbc/packages.txt

build-clients/snowflake-jdbc.jar: $(CLIENTS)/clients.mk | java-packages
	mvn --quiet --batch-mode org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
		-Dartifact=net.snowflake:snowflake-jdbc:$(JDBC_VERSION) -DoutputDirectory=$(@D)
	mv $(@D)/snowflake-jdbc-$(JDBC_VERSION).jar $@
	touch $@

# Unoptimised, since compiling the driver's cloud SDKs is most of a cold run.
build-clients/go-scenario: $(wildcard $(CLIENTS)/go/*)
	go build -C $(CLIENTS)/go -gcflags='all=-N -l -dwarf=false' -ldflags=-w -o $(CURDIR)/$@

$(CLIENTS)/node/node_modules/.package-lock.json: $(CLIENTS)/node/package-lock.json
	npm ci --prefix $(CLIENTS)/node --ignore-scripts --no-audit --no-fund
