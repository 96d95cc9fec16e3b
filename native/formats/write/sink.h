#pragma once

#include "formats/write/writer.h"
#include "runtime/routine.h"

namespace morsel::write {

/** Ends a pipeline in a Writer. With the option `partitioned`, its last input is the file of each row. */
class Sink : public Routine {
 public:
  explicit Sink(Call& call) : writer_(call.state<Writer>()), isPartitioned_(call.options()["partitioned"].flag()) {}

  Flow run(Call& call) final;
  void endMorsel(Call& call) final;

 private:
  /** The call's vector, in memory that outlasts the call. */
  virtual std::shared_ptr<Rows> capture(Call& call) = 0;
  /** Does jobs for one turn, and tells whether none is left. */
  bool catchUp(Call& call);

  Writer& writer_;
  bool isPartitioned_;
};

}  // namespace morsel::write
