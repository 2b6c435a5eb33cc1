#pragma once

#include "ui/charts/slide.h"

#include <QImage>

namespace badput::ui {

enum class PictureFormat : std::uint8_t { Png, Svg, Pdf };

/// By the file's extension. Throws `UsageError` for any other.
PictureFormat pictureFormatOf(const Path& file);

/// With two pixels to each point of the slide.
QImage renderImage(const Slide& slide, const Theme& colours);
/// The content of a file. SVG and PDF are vectors with real text.
QByteArray renderPicture(const Slide& slide, PictureFormat format, const Theme& colours);

} // namespace badput::ui

template <>
struct badput::Names<badput::ui::PictureFormat> {
    static constexpr std::array values{"png", "svg", "pdf"};
};
