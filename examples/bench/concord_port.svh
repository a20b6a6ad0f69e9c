// The port of `-console port:ADDRESS`, for any test bench. See docs/exec.md.
//
// The module that includes this defines:
//   cycle           the count of cycles
//   peek(address)   a function that returns the word that a core would load
//   print_counts()  a task that calls count() for each coverage counter

logic [31:0] port_address = 0, arena_start = 0, arena_end = 0;

// Call this for each 32-bit store to the port's six registers.
task automatic port_store(input [4:0] offset, input [31:0] value);
  case (offset)
    0: $write("%c", value[7:0]);
    4: begin
      print_counts();
      $display("@concord-mark %0d", cycle);
    end
    8: port_address = value;
    12: begin
      $write("@concord ");
      for (int i = 0; i < value; i++) $write("%h", peek(port_address + 4 * i));
      $display(";");
    end
    16: arena_start = value;
    20: arena_end = value;
    default: ;
  endcase
  $fflush;
endtask

// Call this when a word of memory takes a new value, in coherence order.
task automatic stored(input [31:0] address, input [31:0] value);
  if (address >= arena_start && address < arena_end) $display("@concord-store %h %h", address, value);
endtask

task automatic count(input string name, input longint total);
  $display("@concord-count %s %0d", name, total);
endtask
