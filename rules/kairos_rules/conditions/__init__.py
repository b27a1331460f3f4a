"""The conditions, one file each. Where several fire on one use, the first names the alert."""

from kairos_rules.conditions import (
    above_others,
    above_usual,
    ceiling,
    disk_filling,
    disk_low,
    inodes,
    leak,
    memory_jump,
    memory_short,
    record,
    runaway,
    storm,
    stuck,
    temp_folder,
)

# Those that fire together on a session and a resource make one alert.
USE_CONDITIONS = (
    above_usual.CONDITION,
    leak.CONDITION,
    record.CONDITION,
    stuck.CONDITION,
    above_others.CONDITION,
    ceiling.CONDITION,
)
# Each makes an alert of its own.
SESSION_CONDITIONS = (
    memory_jump.CONDITION,
    temp_folder.CONDITION,
    storm.LASTING,
    storm.DESCRIPTORS,
)
ROOM_CONDITIONS = (
    runaway.CONDITION,
    disk_low.CONDITION,
    disk_filling.CONDITION,
    memory_short.CONDITION,
    inodes.CONDITION,
)

DESCRIBE = {
    rule: condition.describe
    for conditions in (USE_CONDITIONS, SESSION_CONDITIONS, ROOM_CONDITIONS)
    for condition in conditions
    for rule in condition.rules
}
