# What is installed beside the program, and the Debian package. rewriter/ installs the library.
install(TARGETS firn COMPONENT program)
install(FILES deploy/systemd/firn.service DESTINATION lib/systemd/system COMPONENT program)

# In the checkout's layout, so that links between the pages hold.
install(FILES README.md CONTRIBUTING.md LICENSE TYPE DOC COMPONENT program)
install(DIRECTORY docs policies deploy examples TYPE DOC COMPONENT program PATTERN __pycache__ EXCLUDE
        PATTERN tls EXCLUDE PATTERN secrets EXCLUDE PATTERN .env EXCLUDE PATTERN *.key EXCLUDE)
install(FILES certs/README.md certs/request.cnf DESTINATION ${CMAKE_INSTALL_DOCDIR}/certs COMPONENT program)
install(FILES tests/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/tests COMPONENT program)

# Only the package writes to /etc: dpkg keeps an operator's edits, and `cmake --install` would overwrite them.
set(package_only COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES deploy/debian/firn.yaml DESTINATION /etc/firn ${package_only})
install(FILES policies/default.yaml DESTINATION /etc/firn/policies ${package_only})
install(FILES deploy/debian/logrotate DESTINATION /etc/logrotate.d RENAME firn ${package_only})
install(FILES deploy/debian/copyright TYPE DOC ${package_only})
install(FILES deploy/debian/lintian-overrides DESTINATION share/lintian/overrides RENAME firn ${package_only})

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL program debian)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "firn maintainers <firn@example.invalid>" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "proxy that rewrites costly Snowflake SQL")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"firn is an HTTPS proxy between Snowflake's clients and Snowflake. It rewrites
costly SQL under each team's policy without changing a result, and measures
a rewrite on the team's own data before it relies on it.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS logrotate)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/deploy/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
