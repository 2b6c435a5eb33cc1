#pragma once

#include "core/analysis/goodput/losses.h"

#include <QColor>
#include <QFont>

namespace badput::ui {

/// Each layer has one hue everywhere; its states are shades of it.
struct Theme {
    QColor page;
    QColor panel;
    QColor line;
    QColor text;
    QColor muted;
    QColor accent;
    QColor highlight;
    QColor neutral;
    QColor series; ///< A line that belongs to no layer.
    PerEnum<Layer, QColor> layers;
    PerEnum<Layer, QColor> layerTexts; ///< With enough contrast for letters.
    PerEnum<State, QColor> states;
    std::array<QColor, 8> heat; ///< From usual to worst.

    /// `severity` is 0 for a usual value and 1 for the worst.
    std::size_t shadeOf(float severity) const {
        const auto shades = static_cast<float>(heat.size());
        return static_cast<std::size_t>(std::clamp(severity * shades, 0.0F, shades - 1));
    }

    static const Theme& light();
    static const Theme& dark();
};

/// The window's theme. Exports take theirs as an argument.
const Theme& theme();
void applyTheme(const Theme& chosen);

QFont uiFont(int pixels, QFont::Weight weight = QFont::Normal);
/// For names from a trace: Inter would turn the x of 128x64 into a times sign.
QFont literalFont(int pixels);
QFont codeFont(int pixels);

} // namespace badput::ui
