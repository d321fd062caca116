// `sin`, `exp` and their kin, with the same bits on every host. Those of a C library differ in the
// last digit between its versions and between processors, and a constant's digits are in the
// module.
#pragma once

namespace gpuc::elementary {

/// Each has the meaning and the special cases of C's function. It is worked out to about 90 bits,
/// so it gives the nearest `double` for all but a tiny share of arguments.
double sin(double x);
double cos(double x);
double tan(double x);
double asin(double x);
double acos(double x);
double atan(double x);
double sinh(double x);
double cosh(double x);
double tanh(double x);
double asinh(double x);
double acosh(double x);
double atanh(double x);
double exp(double x);
double exp2(double x);
double log(double x);
double log2(double x);
double atan2(double y, double x);
double pow(double base, double power);

}  // namespace gpuc::elementary
