"""From a formula to the IR. Nothing here knows a target."""
