#pragma once

#include "core/report/figure.h"

#include <QString>

namespace badput::ui {

/// Maps the values of one axis of a figure to positions.
class ValueScale {
public:
    /// Covers `values`, of which there is at least one, from position `from` to `to`.
    ValueScale(const Plot::Axis& axis, const std::vector<double>& values, double from, double to);

    double place(double value) const;
    /// Round values with their labels, about `pitch` apart or more.
    std::vector<std::pair<double, QString>> ticks(double pitch) const;

private:
    double along(double value) const;
    QString labelOf(double value) const;

    Plot::Axis axis_;
    double low_;
    double high_;
    double from_;
    double to_;
};

} // namespace badput::ui
