# Workloads run in the driver, so ours may use its GLib.
$(BUILD)/obj/workloads/%.o: OWN_FLAGS := $(call package_flags,glib-2.0)
$(BUILD)/workloads/%.so: OWN_LIBS := $(shell pkg-config --libs glib-2.0 2>/dev/null)
