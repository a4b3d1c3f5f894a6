// Catch2 version 2 is one header, whose implementation is compiled here. Version 3 brings its own main.
#define CATCH_CONFIG_MAIN
#include "test/support/catch.h"
