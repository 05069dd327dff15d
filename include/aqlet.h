/* So that `#include <aqlet.h>` works as well. */
#pragma once

#include "aqlet/aqlet.h"
