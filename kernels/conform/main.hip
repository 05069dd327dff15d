// The conformance kernels that need no special flag. Each reports what it observes, and judges nothing.
#include "dispatch.h"
#include "kernarg.h"
#include "lds.h"
