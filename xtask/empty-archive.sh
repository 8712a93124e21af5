#!/bin/sh
# Stands in for the C archiver when code for another platform is only type-checked. Build scripts want its file to exist.
for argument; do
  case $argument in
    *.a) : > "${argument#-out:}" ;;
  esac
done
