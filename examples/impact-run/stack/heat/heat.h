#pragma once

// The mean temperature of a rod that has cooled for two seconds.
double mean_temperature(const char *material);
