/* Marks what libaqlet.so exports, for the C and the C++ interface. */
#pragma once

#define AQLET_API __attribute__((visibility("default")))
