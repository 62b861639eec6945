from bench.harness.command import main

if __name__ == "__main__":
    main(prog_name="./run bench")
