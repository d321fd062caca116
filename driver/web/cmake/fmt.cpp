// The compiled part of fmt, whose package has the headers that define it but no source file.
#include <fmt/format-inl.h>

#include <locale>

template auto fmt::locale_ref::get<std::locale>() const -> std::locale;

namespace fmt::detail {

template auto dragonbox::to_decimal(float) noexcept -> dragonbox::decimal_fp<float>;
template auto dragonbox::to_decimal(double) noexcept -> dragonbox::decimal_fp<double>;
template auto thousands_sep_impl(locale_ref) -> thousands_sep_result<char>;
template auto decimal_point_impl(locale_ref) -> char;

}  // namespace fmt::detail
