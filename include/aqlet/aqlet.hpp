// The whole C++ interface, apart from aqlet/hip.hpp.
#pragma once

#include "aqlet/args.hpp"
#include "aqlet/device.hpp"
#include "aqlet/error.hpp"
#include "aqlet/event.hpp"
#include "aqlet/file.hpp"
#include "aqlet/kernel_info.hpp"
#include "aqlet/launch.hpp"
#include "aqlet/memory.hpp"
#include "aqlet/module.hpp"
#include "aqlet/plan.hpp"
#include "aqlet/queue.hpp"
#include "aqlet/recording.hpp"
#include "aqlet/simulator.hpp"
#include "aqlet/target.hpp"
#include "aqlet/version.hpp"
