// The kernels that use LDS, to be built again with the plugin.
#include "lds.h"
