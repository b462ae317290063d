#pragma once

/* The shared library hides every symbol that is not marked with this. */
#define FIRN_API __attribute__((visibility("default")))
