$(BUILD)/obj/allocators/glib-slice.o: OWN_FLAGS := $(call package_flags,glib-2.0)
$(BUILD)/allocators/glib-slice.so: OWN_LIBS := $(shell pkg-config --libs glib-2.0 2>/dev/null)

include harness/preload/shim/build.mk
