#pragma once

#include "core/import/traces/chrome_events.h"
#include "core/model/records.h"

namespace badput {

/// Gives a span the FLOPs or bytes that its event's shapes imply. It may borrow from the event's
/// text.
void describeTensors(const ChromeEvent& event, SpanRecord& span);

} // namespace badput
