// Field numbers from the files under protos/perfetto in Perfetto's source, by message.
#pragma once

#include <cstdint>

namespace timehist::perfetto {

enum class Trace : std::uint32_t { Packet = 1 };

enum class TracePacket : std::uint32_t {
  FtraceEvents = 1,
  ProcessTree = 2,
  ClockSnapshot = 6,
  Timestamp = 8,
  TrustedPacketSequenceId = 10,
  TrackEvent = 11,
  InternedData = 12,
  SequenceFlags = 13,
  TraceStats = 35,
  IncrementalStateCleared = 41,
  PreviousPacketDropped = 42,
  SystemInfo = 45,
  CompressedPackets = 50,
  TrackDescriptor = 60,
  MachineId = 98,
  ZstdCompressedPackets = 133,
};

inline constexpr int incremental_state_cleared = 1;  // In SequenceFlags.

enum class FtraceEventBundle : std::uint32_t {
  Cpu = 1,
  Event = 2,
  LostEvents = 3,
  CompactSched = 4,
  FtraceClock = 5,
  FtraceTimestamp = 6,
  BootTimestamp = 7,
  Error = 8,
  LastReadEventTimestamp = 9,
  PreviousBundleEndTimestamp = 10,
};

enum class CompactSched : std::uint32_t {
  SwitchTimestamp = 1,
  SwitchPrevState = 2,
  SwitchNextPid = 3,
  SwitchNextPrio = 4,
  InternTable = 5,
  SwitchNextCommIndex = 6,
  WakingTimestamp = 7,
  WakingPid = 8,
  WakingTargetCpu = 9,
  WakingPrio = 10,
  WakingCommIndex = 11,
  WakingCommonFlags = 12,
};

enum class FtraceEvent : std::uint32_t {
  Timestamp = 1,
  Pid = 2,
  SchedSwitch = 4,
  CommonFlags = 5,
  SchedWakeup = 17,
  SchedWaking = 20,
  SchedWakeupNew = 114,
  TaskNewtask = 235,
  TaskRename = 236,
  SchedProcessFree = 240,
  Generic = 327,
};

enum class SchedSwitch : std::uint32_t {
  PrevComm = 1,
  PrevPid = 2,
  PrevPrio = 3,
  PrevState = 4,
  NextComm = 5,
  NextPid = 6,
  NextPrio = 7,
};

enum class SchedWaking : std::uint32_t { Comm = 1, Pid = 2, Prio = 3, Success = 4, TargetCpu = 5 };  // Wakeups too.
enum class SchedMigrateTask : std::uint32_t { Comm = 1, Pid = 2, Prio = 3, OrigCpu = 4, DestCpu = 5 };
enum class SchedProcessFork : std::uint32_t { ChildComm = 3, ChildPid = 4 };
enum class SchedProcessExec : std::uint32_t { OldPid = 3 };
enum class IrqHandlerEntry : std::uint32_t { Name = 2 };
enum class SoftirqEntry : std::uint32_t { Vec = 1 };
enum class Generic : std::uint32_t { EventName = 1, Field = 2 };
enum class GenericField : std::uint32_t { Name = 1, StrValue = 3, IntValue = 4, UintValue = 5 };
enum class TaskNewtask : std::uint32_t { Pid = 1, Comm = 2, CloneFlags = 3 };
enum class TaskRename : std::uint32_t { Pid = 1, NewComm = 3 };
enum class SchedProcessFree : std::uint32_t { Comm = 1, Pid = 2 };

enum class ProcessTree : std::uint32_t { Processes = 1, Threads = 2 };
enum class Process : std::uint32_t { Pid = 1, Ppid = 2, Cmdline = 3 };
enum class Thread : std::uint32_t { Tid = 1, Name = 2, Tgid = 3 };

enum class ClockSnapshot : std::uint32_t { Clocks = 1 };
enum class Clock : std::uint32_t { ClockId = 1, Timestamp = 2 };
inline constexpr std::uint64_t realtime_clock = 1;
inline constexpr std::uint64_t monotonic_raw_clock = 5;
inline constexpr std::uint64_t boottime_clock = 6;

enum class SystemInfo : std::uint32_t { Utsname = 1 };
enum class Utsname : std::uint32_t { Release = 3, Machine = 4 };
enum class InternedData : std::uint32_t { KernelSymbols = 26 };
enum class InternedString : std::uint32_t { Iid = 1, Str = 2 };
enum class TraceStats : std::uint32_t { BufferStats = 1 };
enum class BufferStats : std::uint32_t { ChunksOverwritten = 3, ChunksDiscarded = 18 };

enum class TrackDescriptor : std::uint32_t { Uuid = 1, Name = 2 };
enum class TrackEvent : std::uint32_t { Type = 9, TrackUuid = 11, Name = 23 };
inline constexpr int slice_begin = 1;
inline constexpr int slice_end = 2;

// It refuses a whole file that has a bundle of a higher CPU.
inline constexpr int highest_cpu = 1023;

// The kernel's bits in common_flags.
inline constexpr int in_hard_irq = 0x08;
inline constexpr int in_soft_irq = 0x10;

}  // namespace timehist::perfetto
