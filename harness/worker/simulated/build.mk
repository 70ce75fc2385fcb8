PRODUCTS += $(BUILD)/simulated.so

$(BUILD)/simulated.so: harness/worker/simulated/library.c
	@mkdir -p $(@D)
	$(COMPILE) $(HARNESS_FLAGS) -fPIC $(LDFLAGS) -fno-sanitize=all -shared -Wl,-z,now $< -o $@
