// Lets the command clean up before a signal ends it. For the main thread only.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <map>

namespace aqlet::cli {

// While one lives, a signal that would end the process is only noted, and makes a blocked system call fail with EINTR.
// The destructor then raises it. So make one before what must be cleaned up, and call check() between steps.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  // Throws if a signal has been noted, in order to reach the destructor.
  static void check();

  // While one lives, check() passes over the signal that has been noted, so that a last file can be written.
  class Pause {
   public:
    Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    int noted_;
  };

  // Until this object goes, signals are sent on to `child`. If `child_decides`, they are not noted here.
  void pass_to(pid_t child, bool child_decides) const;

 private:
  std::map<int, struct sigaction> previous_;
};

}  // namespace aqlet::cli
