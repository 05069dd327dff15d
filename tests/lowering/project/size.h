#define WORDS 8
