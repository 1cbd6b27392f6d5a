$declare_create$
//? sets_stream
$declare_set_stream$
//? end
//? math
$declare_set_math$
//? end
//? pointer_mode
$declare_set_pointer_mode$
//? end
//? settings
$declare_settings$
//? end
$prototype$
//? registers
#define $symbol$ WATCHED($symbol$)
//? end

static int open_library(Caller *me) {
    TRY($create$(&me->handle));
    //? sets_stream
    TRY($set_stream$(me->handle, me->stream));
    //? end
    //? math
    TRY($set_math$(me->handle, $math$));
    //? end
    //? pointer_mode
    TRY($set_pointer_mode$(me->handle, $pointer_mode$ /* on the device */));
    //? end
    //? settings
    $settings$
    //? end
    return 0;
}

$calls$
