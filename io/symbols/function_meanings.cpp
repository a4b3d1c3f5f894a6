#include "io/symbols/function_meanings.h"

#include <linux/futex.h>
#include <tsl/robin_map.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>
#include <vector>

namespace timehist {
namespace {

// Finds a value by a name. A row's names are parted by spaces, and one that ends in * stands for all that begin so.
// A whole name wins over a beginning, and then the earlier row.
template <typename Value>
class MeaningTable {
 public:
  MeaningTable(std::initializer_list<std::pair<Value, std::string_view>> rows) {
    for (const auto& [value, names] : rows) add(value, names);
  }

  void add(const Value& value, std::string_view names) {
    while (!names.empty()) {
      const std::string_view name = names.substr(0, names.find(' '));
      names.remove_prefix(std::min(names.size(), name.size() + 1));
      if (name.ends_with('*'))
        beginnings_.emplace_back(name.substr(0, name.size() - 1), value);
      else
        whole_.emplace(name, value);
    }
  }

  Value operator[](std::string_view name) const {
    if (const auto found = whole_.find(name); found != whole_.end()) return found->second;
    for (const auto& [beginning, value] : beginnings_) {
      if (name.starts_with(beginning)) return value;
    }
    return {};
  }

 private:
  tsl::robin_map<std::string_view, Value> whole_;
  std::vector<std::pair<std::string_view, Value>> beginnings_;
};

struct WaitRow {
  constexpr WaitRow(WaitKind its_kind, std::string_view names, bool as_sleeper = false)
      : functions(names), kind(its_kind), only_as_sleeper(as_sleeper) {}

  std::string_view functions;
  WaitKind kind;
  bool only_as_sleeper;
};

// The first row that any frame of a chain is in tells its kind. A row has the names of several versions and
// architectures, and the callers of functions that compilers inline.
constexpr auto waits = std::to_array<WaitRow>({
    {WaitKind::Freezer, "__refrigerator do_freezer_trap"},
    {WaitKind::Stop, "do_signal_stop ptrace_stop ptrace_do_notify ptrace_notify do_jobctl_trap"},
    {WaitKind::Freezer, "get_signal", true},  // The trap of cgroup v2 is inlined here, and nothing else in it sleeps.
    {WaitKind::Poll,
     "worker_thread rescuer_thread smpboot_thread_fn kthreadd kthread kthread_worker_fn __kthread_parkme "
     "kthread_parkme rcu_gp_kthread rcu_gp_fqs_loop rcu_gp_init rcu_gp_cleanup rcu_tasks_one_gp nocb_gp_wait "
     "nocb_cb_wait irq_wait_for_interrupt napi_thread_wait kswapd_try_to_sleep khugepaged_wait_work kdamond_usleep "
     "kdamond_wait_activation io_wq_worker io_wqe_worker io_sq_thread vhost_task_fn svc_recv svc_get_next_xprt",
     true},
    {WaitKind::Yield, "do_sched_yield yield yield_to"},
    {WaitKind::Reclaim,
     "mem_cgroup_handle_over_high __mem_cgroup_handle_over_high reclaim_high try_to_free_mem_cgroup_pages "
     "try_to_free_pages throttle_direct_reclaim __alloc_pages_direct_reclaim __alloc_pages_direct_compact "
     "try_to_compact_pages node_reclaim __node_reclaim balance_pgdat out_of_memory mem_cgroup_oom_synchronize "
     "mem_cgroup_out_of_memory"},
    {WaitKind::Reclaim, "do_try_to_free_pages shrink_node shrink_lruvec shrink_slab reclaim_throttle compact_zone"},
    {WaitKind::Mutex, "rt_mutex_wait_proxy_lock"},  // A futex with priority inheritance, though it sleeps as the next.
    {WaitKind::KernelLock,
     "rwsem_down_* __mutex_lock* mutex_lock* __ww_mutex_lock* rt_mutex_slowlock* __rt_mutex_slowlock* rt_mutex_lock* "
     "rtlock_slowlock* schedule_rtlock __rwbase_read_lock rwbase_write_lock percpu_rwsem_wait __percpu_down_read "
     "percpu_down_write down_read* down_write* __down __down_common __down_interruptible __down_killable "
     "__down_timeout __lock_sock __vma_start_write __vma_enter_locked"},
    {WaitKind::Fault,
     "filemap_fault do_swap_page shmem_fault handle_userfault migration_entry_wait* do_anonymous_page do_wp_page "
     "do_page_mkwrite do_huge_pmd_anonymous_page hugetlb_fault do_numa_page kvm_async_pf_task_wait_schedule"},
    {WaitKind::Fault,
     "handle_mm_fault __handle_mm_fault do_user_addr_fault exc_page_fault asm_exc_page_fault do_page_fault "
     "__do_page_fault page_fault do_translation_fault do_mem_abort el0_da el0_ia"},
    {WaitKind::Mutex, "futex_lock_pi"},
    {WaitKind::FileLock,
     "locks_lock_inode_wait flock_lock_inode_wait posix_lock_inode_wait do_lock_file_wait fcntl_setlk fcntl_setlk64 "
     "__break_lease nlmclnt_lock nfs4_proc_lock fuse_setlk"},
    {WaitKind::Connect, "inet_wait_for_connect __inet_stream_connect sk_stream_wait_connect unix_stream_connect"},
    {WaitKind::Write,
     "pipe_write anon_pipe_write fifo_pipe_write pipe_wait_writable wait_for_space sk_stream_wait_memory "
     "sock_alloc_send_pskb sock_wait_for_wmem unix_wait_for_peer netlink_attachskb n_tty_write eventfd_write "
     "do_mq_timedsend do_msgsnd"},
    {WaitKind::Accept, "inet_csk_accept inet_csk_wait_for_connect unix_accept vsock_accept"},
    {WaitKind::Poll,
     "ep_poll do_epoll_wait do_sys_poll do_poll do_select core_sys_select io_cqring_wait* do_sigtimedwait sigsuspend "
     "read_events do_io_getevents"},
    {WaitKind::Timer, "do_nanosleep hrtimer_nanosleep* do_cpu_nanosleep alarmtimer_do_nsleep timerfd_read*"},
    {WaitKind::Futex, "futex_wait* __futex_wait futex_do_wait do_semtimedop __do_semtimedop"},
    {WaitKind::Child, "do_wait kernel_wait4 kernel_waitid wait_for_vfork_done"},
    {WaitKind::Read, "fuse_dev_do_read fuse_dev_read fuse_dev_splice_read", true},  // The server's side.
    {WaitKind::Disk,
     "jbd2_log_wait_commit wait_transaction_locked xlog_wait_on_iclog xlog_cil_force_seq balance_dirty_pages "
     "folio_wait_writeback wait_on_page_writeback filemap_read filemap_get_pages submit_bio_wait blkdev_issue_flush "
     "__iomap_dio_rw wb_wait_for_completion inode_wait_for_writeback rq_qos_wait blk_mq_get_tag "
     "rpc_wait_bit_killable request_wait_answer"},
    {WaitKind::Disk,
     "ext4_* __ext4_* jbd2_* xfs_* xlog_* btrfs_* f2fs_* nfs_* nfs4_* fuse_* cifs_* ceph_* zfs_* zil_* blkdev_* "
     "__blkdev_direct_IO* vfs_fsync* do_fsync sync_filesystem ksys_sync"},
    {WaitKind::Disk,
     "folio_wait_bit* wait_on_page_bit* __folio_lock* __lock_page* __wait_on_buffer __lock_buffer bit_wait_io "
     "wait_for_completion_io* blk_io_schedule"},
    {WaitKind::Disk, "io_schedule io_schedule_timeout"},
    // After the file systems, some of which read from sockets.
    {WaitKind::Read,
     "pipe_read anon_pipe_read fifo_pipe_read pipe_wait_readable sk_wait_data unix_stream_data_wait "
     "unix_stream_read_generic __skb_wait_for_more_packets n_tty_read eventfd_read signalfd_read* signalfd_dequeue "
     "inotify_read fanotify_read devkmsg_read evdev_read do_mq_timedreceive do_msgrcv binder_wait_for_work "
     "binder_thread_read binder_ioctl_write_read binder_ioctl"},
    {WaitKind::Unknown, "copy_process"},
    {WaitKind::Child, "kernel_clone _do_fork"},  // Outside the copying, only vfork sleeps.
    // These wait for other work in the kernel, so the system call does not tell the kind.
    {WaitKind::Unknown, "wait_for_common wait_for_completion* __wait_for_common synchronize_rcu* msleep usleep_range*"},
});
constexpr int idle_loops = 3;
static_assert(waits[idle_loops].kind == WaitKind::Poll && waits[idle_loops].only_as_sleeper);

KernelMeaning meaning_of_row(int row) {
  return {.kind = waits[row].kind, .rank = row, .only_as_sleeper = waits[row].only_as_sleeper};
}

KernelRole role_of(std::string_view function) {
  static const MeaningTable<KernelRole> roles{
      {KernelRole::Tracing,
       "perf_trace_* trace_event_* __traceiter_* __bpf_trace_* bpf_trace_run* bpf_prog_* bpf_get_stack* "
       "__bpf_get_stack"},
      {KernelRole::Scheduler, "__schedule schedule __schedule_loop __switch_to context_switch finish_task_switch"},
      {KernelRole::Preemption,
       "preempt_schedule* __cond_resched* _cond_resched dynamic_cond_resched dynamic_might_resched "
       "dynamic_preempt_schedule* arm64_preempt_schedule_irq raw_irqentry_exit_cond_resched "
       "irqentry_exit_cond_resched dynamic_irqentry_exit_cond_resched"},
      {KernelRole::Interrupt,
       "asm_sysvec_* asm_common_interrupt asm_spurious_interrupt asm_exc_nmi asm_fred_entrypoint_kernel "
       "apic_timer_interrupt reschedule_interrupt ret_from_intr el1h_64_irq el0t_64_irq el0t_32_irq el1_irq el0_irq"},
      {KernelRole::Return,
       "irqentry_exit* exit_to_user_mode* __exit_to_user_mode* syscall_exit_to_user_mode* syscall_exit_work "
       "exit_to_usermode_loop prepare_exit_to_usermode do_notify_resume arm64_exit_to_user_mode"},
      {KernelRole::Passage,
       "entry_SYS* entry_INT80* do_syscall_* x64_sys_call ia32_sys_call do_fast_syscall_32 __do_fast_syscall_32 "
       "do_SYSENTER_32 do_int80_* int80_emulation asm_int80_emulation asm_exc_* sysvec_* common_interrupt fred_* "
       "asm_fred_* el0_* el0t_* el1_* el1h_* __el0_* do_el0_svc* invoke_syscall ret_from_fork* ret_to_user "
       "task_work_run resume_user_mode_work arch_do_signal_or_restart"},
      {KernelRole::Sleep,
       "schedule_timeout* schedule_hrtimeout* schedule_preempt_disabled io_schedule* wait_woken msleep* usleep_range* "
       "rt_mutex_schedule bit_wait* __wait_on_bit* out_of_line_wait_on_bit* folio_wait_bit* wait_on_page_bit*"},
      {KernelRole::Lock,
       "rwsem_down_* __mutex_lock* mutex_lock* __ww_mutex_lock* ww_mutex_lock* rt_mutex_* __rt_mutex_* rtlock_* "
       "schedule_rtlock rt_spin_lock __rwbase_* rwbase_* percpu_rwsem_wait __percpu_down_read percpu_down_write down "
       "down_* __down* rcuwait_wait_event"},
      {KernelRole::ThreadStart, "kthread"},
  };
  return roles[function];
}

}  // namespace

std::string_view source_name(std::string_view kernel_function) {
  return kernel_function.substr(0, kernel_function.find_first_of(". \t"));
}

KernelMeaning meaning_of(std::string_view kernel_function) {
  static const MeaningTable<KernelMeaning> meanings = [] {
    MeaningTable<KernelMeaning> table{};
    for (int row = 0; row < std::ssize(waits); ++row) table.add(meaning_of_row(row), waits[row].functions);
    return table;
  }();
  KernelMeaning meaning = meanings[kernel_function];
  meaning.role = role_of(kernel_function);
  return meaning;
}

KernelMeaning meaning_of_thread_main() { return meaning_of_row(idle_loops); }

std::string_view call_entered_by(std::string_view kernel_function) {
  // An entry may jump to one of these, and then it is not in the chain itself.
  static const MeaningTable<std::string_view> bodies{
      {"read", "ksys_read"},       {"write", "ksys_write"},     {"readv", "do_readv"},         {"writev", "do_writev"},
      {"mmap", "ksys_mmap_pgoff"}, {"pread64", "ksys_pread64"}, {"pwrite64", "ksys_pwrite64"},
  };
  if (const std::string_view call = bodies[kernel_function]; !call.empty()) return call;
  for (const std::string_view wrapper :
       {"__x64_sys_", "__se_sys_", "__do_sys_", "__arm64_sys_", "__ia32_sys_", "__ia32_compat_sys_",
        "__x64_compat_sys_", "__arm64_compat_sys_", "__se_compat_sys_", "__do_compat_sys_", "__riscv_sys_",
        "__s390x_sys_", "__sys_"}) {
    if (!kernel_function.starts_with(wrapper)) continue;
    std::string_view call = kernel_function.substr(wrapper.size());
    // These mark the forms for 32-bit programs.
    for (const std::string_view prefix : {"ia32_", "aarch32_"}) {
      if (call.starts_with(prefix)) call.remove_prefix(prefix.size());
    }
    return call.substr(0, std::min(call.find("_time32"), call.find("_time64")));
  }
  return {};
}

std::string_view lock_taken_by(std::string_view kernel_function) {
  static const MeaningTable<std::string_view> locks{
      {"mmap_lock",
       "mmap_read_lock* mmap_write_lock* lock_mm_and_find_vma get_mmap_lock_carefully do_user_addr_fault "
       "do_page_fault vm_mmap_pgoff __vm_munmap do_mprotect_pkey do_madvise madvise_lock do_mlock do_mremap dup_mmap "
       "dup_mm exit_mm exit_mmap __mm_populate __access_remote_vm brk mremap munlock mlockall msync mincore"},
      {"i_rwsem",
       "inode_lock* ext4_buffered_write_iter ext4_dio_write_iter generic_file_write_iter shmem_file_write_iter "
       "btrfs_inode_lock lookup_slow open_last_lookups path_openat iterate_dir do_unlinkat do_rmdir filename_create "
       "do_truncate chmod_common chown_common"},
      {"f_pos_lock", "__fdget_pos fdget_pos"},
      {"sk_lock", "__lock_sock"},
      {"rtnl_mutex", "rtnl_lock rtnl_lock_killable rtnetlink_rcv_msg"},
      {"cgroup_mutex", "cgroup_kn_lock_live cgroup_lock_and_drain_offline proc_cgroup_show"},
      {"cgroup_threadgroup_rwsem", "cgroup_can_fork cgroup_css_set_fork"},
  };
  const std::string_view call = call_entered_by(kernel_function);
  return locks[call.empty() ? kernel_function : call];
}

WaitKind kind_of_system_call(std::string_view call, std::uint32_t second_argument) {
  static const MeaningTable<WaitKind> calls{
      {WaitKind::Poll,
       "epoll_wait epoll_pwait* poll ppoll* select _newselect pselect6* io_uring_enter io_getevents io_pgetevents* "
       "pause rt_sigsuspend sigsuspend rt_sigtimedwait*"},
      {WaitKind::Read, "read readv recv recvfrom recvmsg recvmmsg* mq_timedreceive* msgrcv"},
      {WaitKind::Accept, "accept accept4"},
      {WaitKind::Timer, "nanosleep clock_nanosleep*"},
      {WaitKind::Futex, "futex futex_time64 futex_wait futex_waitv semop semtimedop*"},
      {WaitKind::Child, "wait4 waitid waitpid vfork"},
      {WaitKind::FileLock, "flock"},
      {WaitKind::Disk,
       "fsync fdatasync sync syncfs sync_file_range* msync fallocate truncate* ftruncate* readahead pread64 pwrite64 "
       "preadv pwritev"},
      {WaitKind::Write, "write writev send sendto sendmsg sendmmsg mq_timedsend* msgsnd"},
      {WaitKind::Connect, "connect"},
      {WaitKind::Yield, "sched_yield"},
  };
  // By number, since older headers lack some, and since a recording may be from another architecture.
  constexpr std::uint32_t futex_lock_pi2 = 13;
  constexpr std::uint32_t setlkw = 7;
  constexpr std::uint32_t setlkw64 = 14;
  constexpr std::uint32_t ofd_setlkw = 38;
  if (call == "futex" || call == "futex_time64") {
    const std::uint32_t operation = second_argument & FUTEX_CMD_MASK;
    if (operation == FUTEX_LOCK_PI || operation == futex_lock_pi2) return WaitKind::Mutex;
  }
  if ((call == "fcntl" || call == "fcntl64") &&
      (second_argument == setlkw || second_argument == setlkw64 || second_argument == ofd_setlkw)) {
    return WaitKind::FileLock;
  }
  return calls[call];
}

bool waits_for_mutex(std::string_view user_function) {
  static const MeaningTable<bool> mutexes{
      {true,
       "lll_lock_wait* lll_mutex_lock* lll_timedlock_wait lll_clocklock_wait futex_lock_pi* pthread_mutex_lock* "
       "pthread_mutex_timedlock* pthread_mutex_clocklock* pthread_mutex_cond_lock* pthread_rwlock_rd* "
       "pthread_rwlock_wr* pthread_rwlock_timed* pthread_rwlock_clock* mtx_lock mtx_timedlock "
       "NonPI::MutexLockWithTimeout std::mutex::lock absl::Mutex::Lock parking_lot::raw_mutex::RawMutex::lock_slow "
       "runtime.lock2 take_gil ObjectMonitor::enter ObjectMonitor::EnterI ObjectMonitor::enter_internal "
       "art::Mutex::ExclusiveLock art::Monitor::Lock*"},
  };
  // The C library has each function under several names, as in __GI___lll_lock_wait.
  if (user_function.starts_with("__GI_")) user_function.remove_prefix(5);
  user_function.remove_prefix(std::min(user_function.find_first_not_of('_'), user_function.size()));
  // Rust's have moved from module to module, and are spelled in two ways.
  const auto has = [user_function](std::string_view part) {
    return user_function.find(part) != std::string_view::npos;
  };
  const bool of_rust_lock = has("std::") && (has("::Mutex") || has("::RwLock"));
  return mutexes[user_function] ||
         (of_rust_lock && (user_function.ends_with("::lock") || user_function.ends_with("_contended")));
}

bool sends_or_receives(std::string_view kernel_function) {
  static const MeaningTable<bool> functions{
      {true,
       "sock_write_iter sock_read_iter tcp_sendmsg tcp_recvmsg udp_sendmsg udp_recvmsg unix_stream_sendmsg "
       "unix_stream_recvmsg"},
  };
  return functions[kernel_function];
}

bool leaves_coroutine(std::string_view user_function) { return user_function.starts_with("runtime.mcall"); }

bool is_runtime_library(std::string_view path) {
  static const MeaningTable<bool> files{
      {true,
       "[vdso] libc.so* libc-2.* libc.musl* ld-linux* ld-2.* ld-musl* libpthread* librt.so* librt-2.* libdl.so* "
       "libm.so* libm-2.* libstdc++.so* libc++.so* libc++abi.so* libgcc_s.so*"},
  };
  return files[path.substr(path.rfind('/') + 1)];
}

// These are linked or inlined into the program.
bool is_runtime_function(std::string_view user_function) {
  static const MeaningTable<bool> functions{
      {true,
       "_start start_thread clone clone3 syscall __* pthread_* std::* core::* alloc::* runtime.* runtime/* syscall.* "
       "internal/*"},
  };
  for (const std::string_view opening : {"<", "&", "dyn "}) {  // As in Rust's <&dyn core::X as Y>::f.
    if (user_function.starts_with(opening)) user_function.remove_prefix(opening.size());
  }
  return functions[user_function];
}

}  // namespace timehist
