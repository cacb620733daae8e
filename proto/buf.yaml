version: v2
lint:
  use:
    - STANDARD
    - COMMENTS
  except:
    # The service's name is `Compiler`.
    - SERVICE_SUFFIX
breaking:
  use:
    - FILE
