# Checks each file in deploy/ with its own tool. Included by the top Makefile.
# Debian 12 lacks most of them, so this target, unlike `make test`, needs micromamba on PATH.
VALIDATORS := build-validators
GUEST := build-guest

.PHONY: check-deploy deploy-packages

check-deploy: package venv deploy-packages test-packages $(VALIDATORS)/installed $(GUEST)/disk.img
	PATH="$(CURDIR)/$(VALIDATORS)/bin:$$PATH" $(ISOLATED) $(PYTHON) -m pytest tests/deploy -m validators

deploy-packages:
	@tools/install-packages tests/deploy/packages.txt

$(GUEST)/disk.img: tests/deploy/make-guest tools/packages.txt | package deploy-packages
	$(if $(filter 0,$(shell id -u)),,sudo) $< $(GUEST) build/firn_*.deb

# promtool comes out of Debian's package, since installing that would also start a Prometheus server.
$(VALIDATORS)/installed: tests/deploy/environment.yaml
	micromamba create --yes --quiet --prefix $(CURDIR)/$(VALIDATORS) --file $<
	cd $(VALIDATORS) && apt-get download -qq prometheus && dpkg-deb --extract prometheus_*.deb prometheus
	cp $(VALIDATORS)/prometheus/usr/bin/promtool $(VALIDATORS)/bin
	touch $@
