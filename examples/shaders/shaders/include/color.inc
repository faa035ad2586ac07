#pragma once

#define TONE_MAP(color) ((color) / ((color) + 1.0))
