#pragma once
#define LIMIT 100.0
