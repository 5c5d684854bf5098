cmake_minimum_required(VERSION 3.20)
project(checksum C)
add_executable(program main.c checksum.c)
