#pragma once

#include "core/analysis/history/history.h"

namespace badput {

/// Gives incidents the user's notes and causes. The other notes go to the history.
void applyAnnotations(History& history, const UserSettings& user);

} // namespace badput
