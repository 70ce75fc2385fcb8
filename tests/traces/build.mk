# Programs whose calls to the allocator are known, for the recorder and for other tools to log.
SUBJECTS := $(BUILD)/tests/traces/programs
SUBJECT_FLAGS := -D_GNU_SOURCE -O0 -g -fno-builtin -pthread -Wall -Wextra $(if $(WERROR),-Werror)
SUBJECT_PRODUCTS := $(addprefix $(SUBJECTS)/,calls random_calls static own_malloc operators operators.so)
TEST_PRODUCTS += $(SUBJECT_PRODUCTS)

$(SUBJECT_PRODUCTS): | $(SUBJECTS)
$(SUBJECTS):
	@mkdir -p $@
$(SUBJECTS)/calls $(SUBJECTS)/random_calls $(SUBJECTS)/own_malloc: $(SUBJECTS)/%: tests/traces/programs/%.c
	$(CC) $(SUBJECT_FLAGS) $< -o $@
$(SUBJECTS)/static: tests/traces/programs/operators.cc
	$(CXX) $(SUBJECT_FLAGS) -std=c++17 -fsized-deallocation -static $< -o $@
$(SUBJECTS)/operators: tests/traces/programs/operators.cc
	$(CXX) $(SUBJECT_FLAGS) -std=c++17 -fsized-deallocation $< -o $@
$(SUBJECTS)/operators.so: tests/traces/programs/operators.cc
	$(CXX) $(SUBJECT_FLAGS) -std=c++17 -fsized-deallocation -fPIC -shared $< -o $@
