#include "launch_shapes.hpp"

#include <memory>
#include <stdexcept>

#include "aqlet/aqlet.h"

namespace aqlet::bench {
namespace {

struct Problem {
  float* y;
  const float* x;
  float a[11];
  int n;
};

// On the heap, where the compiler cannot fold a launch's values into the call.
struct alignas(64) Work {
  Queue queue;
  Kernel kernel;
  SaxpyArgs args[5];
  Problem problem;
  uint32_t groups = kGroups, block = kBlock;

  Launch shape() const { return {.groups = groups, .block = block}; }
};

class Shapes {
 public:
  explicit Shapes(const Setup& setup) : setup_(setup), module_(setup.device.load(setup.path)) {}

  std::shared_ptr<Work> work(const char* kernel) const {
    const SaxpyArgs& args = setup_.args;
    return std::make_shared<Work>(Work{
        setup_.device.queue(), module_.kernel(kernel), {args, args, args, args, args}, {args.y, args.x, {}, args.n}});
  }

  // Both get the work and the number of launches.
  template <class Checked, class Raw>
  void add(const std::string& name, const char* kernel, const Checked& checked, const Raw& raw) {
    const std::shared_ptr<Work> own = work(kernel);
    const auto loop = std::make_shared<RawLoop>(module_.file().code_objects()[0].image(), kernel);
    const int count = setup_.launches;
    list.push_back({name, count, [=] { checked(*own, count); }, [own] { own->queue.wait(); }});
    list.push_back(
        {name == "aqlet" ? "raw" : name + "_raw", count, [=] { raw(*loop, *own, count); }, [loop] { loop->drain(); }});
  }

  std::vector<Launcher> list;

 private:
  const Setup& setup_;
  const Module module_;
};

template <class Target>
[[gnu::always_inline]] inline void launch_four(Target& target, const Work& work, const Launch& shape) {
  const auto& [y, x, a, n] = work.args[0];
  target.launch(work.kernel, shape, y, x, a, n);
}

template <RawLoop::Doorbell Ring = RawLoop::kEach, bool Barrier = true>
void raw_four(RawLoop& loop, const Work& work, int count) {
  loop.launch<Ring, Barrier>(count, [&](int) { return RawLaunch{work.groups, work.block, work.args[0]}; });
}

void add_c(Shapes& shapes, const Setup& setup) {
  aqlet_device* device = nullptr;
  aqlet_module* module = nullptr;
  aqlet_kernel* kernel = nullptr;
  aqlet_queue* queue = nullptr;
  const auto check = [](aqlet_status status) {
    if (status != AQLET_OK) throw std::runtime_error(aqlet_error_message(aqlet_last_error()));
  };
  check(aqlet_device_open("gpu:0", nullptr, &device));
  check(aqlet_module_load_path(device, setup.path.c_str(), &module));
  check(aqlet_module_kernel(module, "saxpy", &kernel));
  check(aqlet_queue_create(device, nullptr, &queue));
  aqlet_module_release(module), aqlet_device_release(device);
  const std::shared_ptr<aqlet_kernel> own_kernel(kernel, aqlet_kernel_release);
  const std::shared_ptr<aqlet_queue> own_queue(queue, aqlet_queue_release);

  shapes.add(
      "c", "saxpy",
      [=](const Work& work, int count) {
        aqlet_launch launch = AQLET_INIT(aqlet_launch);
        launch.groups[1] = launch.groups[2] = launch.block[1] = launch.block[2] = 1;
        const auto& [y, x, a, n] = work.args[0];
        const aqlet_arg args[] = {{AQLET_ARG_POINTER, sizeof y, &y},
                                  {AQLET_ARG_POINTER, sizeof x, &x},
                                  {AQLET_ARG_F32, sizeof a, &a},
                                  {AQLET_ARG_INTEGER, sizeof n, &n}};
        for (int i = 0; i < count; ++i) {
          launch.groups[0] = work.groups, launch.block[0] = work.block;
          check(aqlet_queue_launch(own_queue.get(), own_kernel.get(), &launch, args, std::size(args)));
        }
      },
      raw_four<>);
  shapes.list.end()[-2].drain = [=] { check(aqlet_queue_wait(own_queue.get(), AQLET_DEFAULT_TIMEOUT)); };
}

}  // namespace

std::vector<Launcher> direct_launchers(const Setup& setup) {
  Shapes shapes(setup);
  shapes.add(
      "aqlet", "saxpy",
      [](const Work& work, int count) {
        for (int i = 0; i < count; ++i) launch_four(work.queue, work, work.shape());
      },
      raw_four<>);

  shapes.add(
      "varying", "saxpy",
      [](const Work& work, int count) {
        const auto& [y, x, a, n] = work.args[0];
        for (int i = 0; i < count; ++i)
          work.queue.launch(work.kernel, {.groups = work.groups - i % 4, .block = work.block}, y + i % 8, x,
                            a * static_cast<float>(i), n - 8 - i % 64);
      },
      [](RawLoop& loop, const Work& work, int count) {
        const SaxpyArgs& args = work.args[0];
        loop.launch(count, [&](int i) {
          return RawLaunch{work.groups - i % 4, work.block,
                           SaxpyArgs{args.y + i % 8, args.x, args.a * static_cast<float>(i), args.n - 8 - i % 64}};
        });
      });

  shapes.add(
      "no_barrier", "saxpy",
      [](const Work& work, int count) {
        for (int i = 0; i < count; ++i)
          launch_four(work.queue, work, {.groups = work.groups, .block = work.block, .barrier = false});
      },
      raw_four<RawLoop::kEach, false>);

  shapes.add(
      "batch", "saxpy",
      [](const Work& work, int count) {
        Batch batch = work.queue.batch();
        for (int i = 0; i < count; ++i) launch_four(batch, work, work.shape());
      },
      raw_four<RawLoop::kOnce>);

  shapes.add(
      "try_launch", "saxpy",
      [](const Work& work, int count) {
        const auto& [y, x, a, n] = work.args[0];
        for (int i = 0; i < count; ++i)
          if (!work.queue.try_launch(work.kernel, work.shape(), y, x, a, n))
            throw std::runtime_error("the ring is full");
      },
      raw_four<>);

  shapes.add(
      "struct", "with_struct",
      [](const Work& work, int count) {
        for (int i = 0; i < count; ++i) work.queue.launch(work.kernel, work.shape(), work.problem);
      },
      [](RawLoop& loop, const Work& work, int count) {
        loop.launch(count, [&](int) { return RawLaunch<const Problem&>{work.groups, work.block, work.problem}; });
      });

  shapes.add(
      "twenty", "twenty",
      [](const Work& work, int count) {
        const auto& [p, q, r, s, t] = work.args;
        for (int i = 0; i < count; ++i)
          work.queue.launch(work.kernel, work.shape(), p.y, p.x, p.a, p.n, q.y, q.x, q.a, q.n, r.y, r.x, r.a, r.n, s.y,
                            s.x, s.a, s.n, t.y, t.x, t.a, t.n);
      },
      [](RawLoop& loop, const Work& work, int count) {
        loop.launch(count, [&](int) { return RawLaunch<const SaxpyArgs(&)[5]>{work.groups, work.block, work.args}; });
      });

  // Two kernels take turns from sample to sample, so no launch finds a block as its own kernel left it.
  const auto other =
      std::make_shared<Kernel>(shapes.work("saxpy")->kernel.with_types_of({{setup.args.y, setup.args.x, 0.0F, 0}}));
  shapes.add(
      "new_blocks", "saxpy",
      [other](Work& work, int count) {
        std::swap(work.kernel, *other);
        for (int i = 0; i < count; ++i) launch_four(work.queue, work, work.shape());
      },
      [](RawLoop& loop, const Work& work, int count) {
        loop.launch<RawLoop::kEach, true, true>(count,
                                                [&](int) { return RawLaunch{work.groups, work.block, work.args[0]}; });
      });

  add_c(shapes, setup);
  return shapes.list;
}

std::vector<Launcher> triton_launchers(const Setup& setup) {
  struct RmsArgs {
    const void *x, *w, *y;
    int n;
    float eps;
  };
  Shapes shapes(setup);
  shapes.add(
      "triton", "rms",
      [](const Work& work, int count) {
        const auto& [y, x, a, n] = work.args[0];
        for (int i = 0; i < count; ++i)
          work.queue.launch(work.kernel, {.groups = work.groups}, static_cast<const void*>(x),
                            static_cast<const void*>(x), static_cast<void*>(y), n, a);
      },
      [](RawLoop& loop, const Work& work, int count) {
        const SaxpyArgs& args = work.args[0];
        loop.launch(count, [&](int) {
          return RawLaunch{work.groups, work.block, RmsArgs{args.x, args.x, args.y, args.n, args.a}};
        });
      });
  return shapes.list;
}

std::vector<Launcher> replay_launchers(const Setup& setup) {
  const Shapes shapes(setup);
  std::vector<Launcher> list;
  // Each submit sets another value than the last.
  const auto add = [&](const char* name, auto record) {
    const std::shared_ptr<Work> work = shapes.work("saxpy");
    Recorder recorder(setup.device);
    const Parameter n = recorder.parameter("n", kItems);
    for (int i = 0; i < kChain; ++i) record(recorder, *work, n);
    list.push_back({name, kChain,
                    [work, n, recording = recorder.finish(), turn = 0U]() mutable {
                      work->queue.submit(recording, {{n, kItems - ++turn % kGroups * kBlock}});
                    },
                    [work] { work->queue.wait(); }});
  };
  add("replay_fixed",
      [&](Recorder& recorder, const Work& work, Parameter) { launch_four(recorder, work, work.shape()); });
  add("replay", [args = setup.args](Recorder& recorder, const Work& work, Parameter count) {
    recorder.launch(work.kernel, work.shape(), args.y, args.x, args.a, count);
  });
  add("replay_grid", [args = setup.args](Recorder& recorder, const Work& work, Parameter count) {
    recorder.launch(work.kernel, {.block = kBlock}, {.groups = ceil_divide(count, kBlock)}, args.y, args.x, args.a,
                    args.n);
  });
  return list;
}

}  // namespace aqlet::bench
